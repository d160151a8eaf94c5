#include "cli/run.hpp"

int main(int count, char** words) { return etesian::cli::run({words + 1, words + count}); }
