#include "loader/recording.hpp"

namespace etesian {
namespace {

std::optional<DagStatus> active_in(const std::string& path, const std::string& dag_id, Store& store) {
  const std::optional<DagStatus> status = store.dag_status(dag_id);
  return status && status->file == path && status->is_active ? status : std::nullopt;
}

void deactivate(const std::string& dag_id, const std::string& path, Store& store, Changes& changes) {
  std::optional<DagStatus> status = active_in(path, dag_id, store);
  if (!status) return;
  status->is_active = false;
  status->is_suspended = false;
  changes.dags.push_back(*status);
}

Diagnostic duplicate(const Dag& dag, const std::string& path, const std::string& owner, Store& store) {
  const DagPtr first = store.dag(dag.dag_id);
  const Location there{owner, first->file == owner ? first->line : 0};
  return {.where = {path, dag.file == path ? dag.line : 0},
          .cause = fmt::format("the DAG id '{}' in {} is already used by {}, which stays in use", dag.dag_id, path,
                               to_string(there)),
          .fix = "give one of them another id",
          .code = "duplicate-dag-id"};
}

Changes record_as_it_is(const LoadedFile& loaded, Store& store, const Settings& settings) {
  if (std::optional<DagFile> last = loaded.keeps_last_load ? store.dag_file(loaded.record.path) : std::nullopt) {
    // The error is shown, and has the file tried again after the usual interval.
    last->errors = loaded.record.errors;
    last->loaded_at = loaded.record.loaded_at;
    last->load_micros = loaded.record.load_micros;
    store.put_dag_file(*last);
    return {};
  }
  DagFile record = loaded.record;
  record.dag_ids.clear();
  Changes changes;
  for (const auto& [dag, document] : loaded.dags) {
    if (const auto owner = owner_of(dag->dag_id, store); owner && *owner != record.path) {
      record.errors.push_back(duplicate(*dag, record.path, *owner, store));
      record.inputs[Inputs::for_owner(dag->dag_id)] = *owner;
      continue;
    }
    const bool starts_paused = dag->paused_upon_creation.value_or(settings.flag("core", "dags_are_paused_at_creation"));
    DagStatus status =
        store.dag_status(dag->dag_id).value_or(DagStatus{.dag_id = dag->dag_id, .is_paused = starts_paused});
    status.file = record.path;
    status.version = dag->version;
    status.is_active = true;
    status.is_suspended = false;
    const auto source = loaded.sources.find(dag->file);
    store.put_dag(dag, document, source == loaded.sources.end() ? nullptr : &source->second);
    changes.dags.push_back(std::move(status));
    record.dag_ids.push_back(dag->dag_id);
  }
  const std::set<std::string> defined(record.dag_ids.begin(), record.dag_ids.end());
  for (const std::string& dag_id : store.dag_file(record.path).value_or(DagFile{}).dag_ids) {
    if (defined.contains(dag_id)) continue;
    deactivate(dag_id, record.path, store, changes);
    // A broken file keeps its ids, or a duplicate would take them over.
    if (!loaded.record.errors.empty()) record.dag_ids.push_back(dag_id);
  }
  store.put_dag_file(record);
  store.apply(changes);
  return changes;
}

Diagnostic import_error(const std::string& path, Diagnostic refusal) {
  refusal.where = {path};
  refusal.cause = "what this file defines cannot be stored: " + refusal.cause;
  return refusal;
}

}  // namespace

Changes record_file(const LoadedFile& loaded, Store& store, const Settings& settings) {
  Changes changes;
  const auto refusal = undo_if_refused(store, [&] { changes = record_as_it_is(loaded, store, settings); });
  if (!refusal) return changes;
  // Any of the record's text may be what was refused, so only the file's own stamp is kept.
  const std::string& path = loaded.record.path;
  DagFile broken{.path = path, .errors = {import_error(path, *refusal)}, .loaded_at = loaded.record.loaded_at};
  const auto own = loaded.record.inputs.find(Inputs::for_path(path));
  if (own != loaded.record.inputs.end()) broken.inputs.insert(*own);
  return record_as_it_is({std::move(broken)}, store, settings);
}

Changes record_refusal(const std::string& dag_id, const Diagnostic& refusal, Store& store) {
  const std::optional<DagStatus> status = store.dag_status(dag_id);
  std::optional<DagFile> file = status ? store.dag_file(status->file) : std::nullopt;
  if (!file) return {};
  Changes changes;
  deactivate(dag_id, file->path, store, changes);
  file->errors.push_back(import_error(file->path, refusal));
  store.put_dag_file(*file);
  store.apply(changes);
  return changes;
}

Changes record_discovery(const Discovery& discovery, Store& store) {
  std::map<std::string, DagFile> faulty;
  for (const Diagnostic& error : discovery.errors) {
    DagFile& file = faulty[error.where.file];
    file.path = error.where.file;
    file.errors.push_back(error);
  }
  const std::set<std::string> present(discovery.files.begin(), discovery.files.end());
  Changes changes;
  for (const DagFile& file : store.dag_files()) {
    if (present.contains(file.path)) continue;
    if (const auto known = faulty.find(file.path); known != faulty.end() && known->second.errors == file.errors) {
      faulty.erase(known);
      continue;
    }
    for (const std::string& dag_id : file.dag_ids) deactivate(dag_id, file.path, store, changes);
    store.delete_dag_file(file.path);
  }
  for (const auto& [path, file] : faulty) {
    if (!present.contains(path)) store.put_dag_file(file);
  }
  store.apply(changes);
  return changes;
}

Changes suspend_files(const std::vector<DagFile>& files, Store& store) {
  Changes changes;
  for (const DagFile& file : files) {
    for (const std::string& dag_id : file.dag_ids) {
      if (const auto status = active_in(file.path, dag_id, store))
        changes.dags.emplace_back(*status).is_suspended = true;
    }
    // If the edit is undone before the file is loaded, it must still count as changed.
    DagFile stale = file;
    stale.inputs[Inputs::for_path(file.path)] = "changed";
    store.put_dag_file(stale);
  }
  store.apply(changes);
  return changes;
}

}  // namespace etesian
