echo "files in the working folder: $(ls -A | wc -l)" > "$CASE_OUT/look"
if [ -f "./$0" ]; then echo "it is one of them"; fi >> "$CASE_OUT/look"
