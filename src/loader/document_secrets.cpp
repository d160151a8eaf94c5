#include "loader/document_secrets.hpp"

#include "loader/cpp_front_end.hpp"
#include "process/python.hpp"

namespace etesian {

Secrets withhold_secrets(JobResult& loaded, const Path& file, const Settings& settings) {
  Masker masker;
  masker.add(loaded.secrets);
  Json& documents = loaded.dags;
  if (secrets_within(documents, masker).empty()) return {};
  if (installed_python(settings) && !program_for(file, settings)) {
    for (Json& document : documents) {
      for (Json& task : document["tasks"]) {
        if (task.contains("native") && !secrets_within(task["native"], masker).empty()) task.erase("native");
      }
    }
  }
  return secrets_within(documents, masker);
}

}  // namespace etesian
