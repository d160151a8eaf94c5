// Lets tests/python/test_native_templates.py reach the evaluator. It reads {"context": ..., "templates": [...]} from
// standard input, and writes a list of the rendered texts, with null for each template that was declined.
#include <iostream>

#include "../recorded_context.hpp"

int main() try {
  using etesian::Json;
  const Json request = Json::parse(std::cin);
  etesian::templates::RecordedContext context(request.at("context"));
  Json answers = Json::array();
  for (const Json& source : request.at("templates")) answers.push_back(context.render(source.get<std::string>()));
  std::cout << answers << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
