#include "loader/loader.hpp"

#include "base/text.hpp"
#include "config/code_root.hpp"
#include "jobs/persist.hpp"
#include "loader/cpp_front_end.hpp"
#include "loader/document_secrets.hpp"
#include "loader/front_end.hpp"
#include "loader/helper_jobs.hpp"
#include "loader/schedule_hold.hpp"

namespace etesian {
namespace {

/// The user's innermost line in what Python's faulthandler printed: `  File "/dags/a.py", line 7 in <module>`.
Location last_known_place(const std::string& output, const std::string& file, const Path& dags_folder) {
  const size_t own_thread = output.rfind("Current thread ");
  for (const std::string& line : split(output.substr(own_thread == std::string::npos ? 0 : own_thread), '\n')) {
    const size_t start = line.find("File \"");
    const size_t end = line.rfind("\", line ");
    if (start == std::string::npos || end == std::string::npos) continue;
    const std::string name = line.substr(start + 6, end - start - 6);
    const int number = static_cast<int>(parse_integer(split(line.substr(end + 8), ' ').at(0)).value_or(0));
    // It escapes every character that isn't ASCII, so such a name can only be guessed.
    if (name == file || (name.find('\\') != std::string::npos && line.ends_with("<module>"))) return {file, number};
    if (name.starts_with(dags_folder.string() + "/") && name.find('\\') == std::string::npos) return {name, number};
  }
  return {file};
}

/// A volatile file's values must be computed anew for each attempt, which only Python can do.
void drop_native_forms(Json& document) {
  for (Json& task : document["tasks"]) {
    if (task.contains("native") && member_or<std::string>(task["native"], "kind") != "empty") task.erase("native");
  }
}

void read_source(const std::string& file, LoadedFile& loaded) {
  constexpr size_t largest_source = 4 << 20;
  if (std::error_code unreadable;
      loaded.sources.contains(file) || std::filesystem::file_size(file, unreadable) > largest_source)
    return;
  if (Result<std::string> text = read_text_file(file)) loaded.sources[file] = std::move(text).value();
}

}  // namespace

Diagnostic describe_loss(const JobResult& result, const std::string& file, const Settings& settings) {
  const std::string error = result.error.value_or("its process was lost"), output = result.output.value_or("");
  const bool hung = result.timed_out;
  return {.where = last_known_place(output, file, code_root(file, settings)),
          .cause = hung ? "the import " + error : "the import did not finish: " + error,
          .fix = hung ? "move slow work into a task, or raise [core] dagbag_import_timeout" : "",
          .detail = output};
}

struct Loader::Load final : Reading, std::enable_shared_from_this<Load> {
  Load(Loader& its_loader, const Path& path, Done when_done, bool urgent)
      : loader(its_loader), record{.path = path}, done(std::move(when_done)), is_urgent(urgent) {}

  Path file() const override { return record.path; }
  const Settings& settings() override {
    if (observed_settings) return *observed_settings;
    return observed_settings.emplace(
        loader.settings_.observed_by([this](std::string_view section, std::string_view key) {
          // A file may ask once for each of its tasks.
          if (settings_read.emplace(section, key).second) depend_on(Inputs::for_setting(section, key));
        }));
  }
  EventLoop& loop() const override { return loader.loop_; }
  JobPayload load_job() const override { return make_payload(JobKind::Load, record.path, loader.settings_); }
  JobPayload import_job() override {
    LoadDetails details;
    for (const auto& [input, setting] : loader.usual_settings_) {
      record.inputs[input] = setting.stamp;
      details.known_settings.push_back(setting.answer);
    }
    return make_payload(JobKind::Load, record.path, loader.settings_, details);
  }
  void depend_on(const std::string& input) override { record.inputs.try_emplace(input, loader.inputs_.stamp(input)); }

  /// As `depend_on`, for an input that has been read already. A file that changed meanwhile is marked as stale.
  void depended_on(const std::string& input) {
    const bool has_changed = input.starts_with("path:") && changed_since(input.substr(5), record.loaded_at);
    record.inputs.try_emplace(input, has_changed ? "changed" : loader.inputs_.stamp(input));
  }

  Json ask(const request::Any& asked) override {
    const Json request = request::to_message(asked);
    const Reply reply = loader.requests_.answer(request);
    loader.note_request(*this, request, reply);
    return reply.value();
  }

  void run(JobSpec spec, std::function<void(JobResult result)> then) override {
    const auto on_result = [self = shared_from_this(), then = std::move(then)](JobResult result) {
      const bool is_lost = result.outcome == Ending::Interrupted || result.outcome == Ending::NotStarted;
      if (is_lost && ++self->tries < 3) return self->start_over();
      self->guarded([&] { then(std::move(result)); });
    };
    const auto on_request = [self = shared_from_this()](const Json& request, const Respond& respond) {
      persist(self->loop(), [self, request, respond] {
        self->loader.requests_.answer(request, [self, request, respond](const Reply& reply) {
          self->loader.note_request(*self, request, reply);
          respond(reply);
        });
      });
    };
    spec.limit.emplace(import_time_limit(loader.settings_));
    spec.mask = loader.inputs_.secrets();
    loader.runners_.start_transient("load", std::move(spec), {on_result, on_request});
  }

  void finish(JobResult result) override {
    // From the loop, so that callers of `load` never hear back before it returns.
    loop().post([self = shared_from_this(), result = std::move(result)]() mutable {
      self->leave();
      LoadedFile loaded = self->loader.read_result(*self, result);
      if (!result.dags.is_null()) return self->done(std::move(loaded));
      persist(self->loop(), [self, loaded] { self->report_loss(loaded); });
    });
  }

  void report_loss(LoadedFile loaded) {
    const std::optional<DagFile> last = loader.store_.dag_file(loaded.record.path);
    Inputs::Memo memo;
    loaded.keeps_last_load = last && !last->dag_ids.empty() && loader.inputs_.still_hold(*last, memo);
    done(std::move(loaded));
  }

  void guarded(const std::function<void()>& step) {
    try {
      step();
    } catch (const StoreFailure&) {
      loop().post([self = shared_from_this()] { self->start_over(); });
    } catch (const Failure& failure) {
      Diagnostic error = failure.diagnostic();
      if (error.where.file.empty()) error.where.file = record.path;
      finish({.dags = Json::array(), .errors = {error}});
    }
  }

  void start_over() {
    leave();
    settings_read.clear();
    loop().post_after(std::chrono::seconds(1), [self = shared_from_this()] { self->loader.start(self); });
  }

  void leave() {
    --loader.in_flight_;
    end_turn();
  }

  void end_turn() {
    if (std::exchange(turn, nullptr)) --loader.running_;
    loader.start_next();
  }

  Loader& loader;
  DagFile record;
  Done done;
  bool is_urgent = false;
  int tries = 0;
  /// Copied on first use, since a Python file's load has none.
  std::optional<Settings> observed_settings;
  std::set<std::pair<std::string, std::string>> settings_read;
  /// While set, it counts against `parsing_processes`.
  Subscription turn;
};

void Loader::load(const Path& file, Done done, bool urgent) {
  auto load = std::make_shared<Load>(*this, file, std::move(done), urgent);
  waiting_.insert(urgent ? waiting_.begin() : waiting_.end(), std::move(load));
  start_next();
}

void Loader::start_next() {
  const long long turns = settings_.integer("dag_processor", "parsing_processes");
  // Without a cap, slow imports would share the processors until all of them timed out.
  while (!waiting_.empty() && running_ < turns && (in_flight_ < 4 * turns || waiting_.front()->is_urgent)) {
    const std::shared_ptr<Load> load = std::move(waiting_.front());
    waiting_.pop_front();
    start(load);
  }
}

void Loader::start(const std::shared_ptr<Load>& load) {
  DagFile& record = load->record;
  record = {.path = record.path, .loaded_at = clock_now()};
  for (const std::string& name : {Inputs::for_path(record.path), Inputs::for_dialect(record.path),
                                  std::string(Inputs::installation), std::string(Inputs::unimported)}) {
    record.inputs[name] = inputs_.stamp(name);
  }
  // A file that hangs gives up its turn, or a few such would keep every other waiting.
  ++running_;
  ++in_flight_;
  load->turn = loop_.after(std::chrono::seconds(2), [slow = load.get()] { slow->end_turn(); });
  const FrontEnd* front_end = front_end_for(record.path);
  load->guarded([&] { (front_end != nullptr ? front_end->read : read_in_python)(load); });
}

void Loader::note_request(Load& load, const Json& request, const Reply& reply) {
  if (request::method_of(request).in_import == request::InImport::Input) {
    const std::string input = Inputs::for_request(request);
    const std::string& stamp = load.record.inputs[input] = inputs_.stamp_of(input, reply);
    constexpr size_t most_usual = 24;
    if (request::is<request::SettingGet>(request) && reply.secrets.empty() && !reply.is_error() &&
        usual_settings_.size() < most_usual) {
      usual_settings_[input] = {stamp, Json::array({request["section"], request["key"], reply.message["value"]})};
    }
  } else if (request::is<request::YamlRead>(request)) {
    for (const std::string& input : reply.message.value("/value/inputs"_json_pointer, Names{})) load.depended_on(input);
  } else if (request::is<request::Mask>(request) && !reply.secrets.empty()) {
    // Only the import knows this secret, so each attempt must repeat it.
    load.record.volatility.emplace_back("secrets");
  }
}

LoadedFile Loader::read_result(Load& load, JobResult& result) {
  const ImportInputs inputs = std::move(result.inputs).value_or(ImportInputs{});
  for (const std::string& path : inputs.paths) load.depended_on(Inputs::for_path(path));
  if (inputs.working_folder) load.depended_on(Inputs::working_folder);
  LoadedFile loaded{std::move(load.record)};
  DagFile& record = loaded.record;
  record.load_micros = (clock_now() - record.loaded_at).count();
  record.errors = result.errors;
  if (result.dags.is_null()) {
    if (record.errors.empty()) record.errors.push_back(describe_loss(result, record.path, settings_));
    return loaded;
  }
  record.warnings = result.warnings;
  std::ranges::copy(result.volatile_, std::back_inserter(record.volatility));
  for (const std::string& variable : inputs.environment) {
    const std::string name = Inputs::for_environment(variable);
    record.inputs[name] = inputs_.stamp(name);
  }
  Inputs::set_surroundings_apart(record);
  persist(loop_,
          [this, secrets = withhold_secrets(result, record.path, settings_)] { requests_.passed_on().keep(secrets); });
  const bool is_volatile = !record.volatility.empty();
  for (Json& document : result.dags) {
    // A C++ DAG's tasks have no other form. Python makes its operators from these.
    if (is_volatile && !program_for(record.path, settings_)) drop_native_forms(document);
    add_schedule_hold(document, record, inputs_.airflow_history(), settings_);
    std::string text = to_text(document);
    const Result<DagPtr> dag = parse_dag(document, is_volatile ? version_of(document, true) : digest(text));
    if (dag) {
      record.dag_ids.push_back((*dag)->dag_id);
      loaded.dags.push_back({*dag, std::move(text)});
      read_source((*dag)->file, loaded);
    } else {
      record.errors.push_back(dag.error());
    }
  }
  return loaded;
}

bool Loader::may_vary(const DagFile& file) const {
  // Nothing watches what a C++ program reads.
  return !file.volatility.empty() || !file.errors.empty() || program_for(file.path, settings_).has_value();
}

bool Loader::is_due(const DagFile& file, Inputs::Memo& memo) {
  // The clock may have been set back.
  const Duration age = std::chrono::abs(clock_now() - file.loaded_at);
  if (may_vary(file) && age >= settings_.seconds("dag_processor", "min_file_process_interval")) return true;
  return !inputs_.still_hold(file, memo);
}

}  // namespace etesian
