#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string_view.h>

#include "bindings.hpp"
#include "devices.hpp"
#include "job/option_table.hpp"
#include "job/report_json.hpp"
#include "waiting.hpp"

namespace warp264::python {
namespace {

const job::NamedOption& option_named(std::string_view name) {
    for (const job::OptionGroup& group : job::option_groups())
        for (const job::NamedOption& option : group.options)
            if (option.name == name) return option;
    throw job::UsageError("there is no option " + std::string(name));
}

nb::list option_rows() {
    nb::list rows;
    for (const job::OptionGroup& group : job::option_groups())
        for (const job::NamedOption& option : group.options)
            rows.append(nb::make_tuple(option.name, group.title, option.is_flag(), option.repeats));
    return rows;
}

// A message may hold a file's name, which need not be UTF-8.
nb::str decoded(const char* message) { return nb::steal<nb::str>(PyUnicode_DecodeFSDefault(message)); }

std::string transcode(const std::filesystem::path& input, const std::filesystem::path& output, const OptionTexts& texts,
                      const nb::callable& on_notice, const nb::callable& on_progress) {
    job::Options options = parse_options(texts);
    options.input = input;
    options.output = output;
    const job::Observer observer{
        .on_notice =
            [&](const std::string& notice) {
                const nb::gil_scoped_acquire locked;
                on_notice(decoded(notice.c_str()));
            },
        .on_progress =
            [&](const job::Progress& progress) {
                const nb::gil_scoped_acquire locked;
                on_progress(progress.frames, progress.fraction, progress.pass);
            },
        .should_stop =
            [] {
                const nb::gil_scoped_acquire locked;
                if (PyErr_CheckSignals() != 0) throw nb::python_error();
                return false;
            },
    };
    const nb::gil_scoped_release unlocked;
    return job::report_json(options, job::transcode(options, observer, choose_engine_with_shelf));
}

PyObject* error_type = nullptr;
PyObject* refusal_type = nullptr;

void translate(const std::exception_ptr& failure, void* /*payload*/) {
    try {
        std::rethrow_exception(failure);
    } catch (const std::invalid_argument& error) {
        PyErr_SetObject(refusal_type, decoded(error.what()).ptr());
    } catch (const std::runtime_error& error) {
        PyErr_SetObject(error_type, decoded(error.what()).ptr());
    }
}

void bind_module(nb::module_& module) {
    nb::set_leak_warnings(false);  // Objects that a traceback holds at the exit are no fault.
    error_type = PyErr_NewExceptionWithDoc("warp264.Error", "A file, the GPU or an encoder has failed.",
                                           PyExc_RuntimeError, nullptr);
    module.attr("Error") = nb::borrow(error_type);
    refusal_type = PyErr_NewExceptionWithDoc(
        "warp264._native.Refusal", "An input was refused, and nothing has changed.", PyExc_ValueError, nullptr);
    module.attr("Refusal") = nb::borrow(refusal_type);
    nb::register_exception_translator(translate);
    module.attr("version") = WARP264_VERSION;
    module.def("option_rows", option_rows);
    module.def("transcode", transcode);
    module.def("free_memory", [] { return run_aside(free_idle_memory); });
    bind_arrays(module);
    bind_recorder(module);
    bind_encoder(module);
}

}  // namespace

job::Options parse_options(const OptionTexts& texts) {
    job::Options options;
    for (const auto& [name, text] : texts) option_named(name).set(options, {text.c_str(), text.size()});
    return options;
}

job::Options parse_array_options(const OptionTexts& texts, const std::optional<std::filesystem::path>& output) {
    job::Options options = parse_options(texts);
    options.input = "/dev/null";
    options.output = output.value_or("memory.mp4");
    if (options.encoder == job::EncoderKind::copy) throw job::UsageError("the encoder copy works only in transcode");
    if (options.filters.crops_black_bars) throw job::UsageError("crop auto works only in transcode");
    job::validate(options);
    return options;
}

void require_our_encoder(job::Options& options, const std::string& needed_by) {
    options.encoder = options.encoder.value_or(job::EncoderKind::warp);
    if (options.encoder != job::EncoderKind::warp) throw job::UsageError(needed_by + " needs the encoder warp");
}

}  // namespace warp264::python

NB_MODULE(_native, module) { warp264::python::bind_module(module); }
