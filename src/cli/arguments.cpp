#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>

namespace warp264::cli {
namespace {

void add(CLI::App& app, const Argument& argument) {
    const CLI::callback_t set_each = [&](const CLI::results_t& texts) {
        for (const std::string& text : texts) argument.set(text);
        return true;
    };
    CLI::Option* option = argument.form.empty()
                              ? app.add_flag_callback(argument.name, [&] { argument.set({}); })
                              : app.add_option(argument.name, set_each)->type_name(std::string(argument.form));
    option->description(std::string(argument.help))->required(argument.required);
    if (argument.group) option->group(std::string(*argument.group));
    if (argument.repeats) option->take_all();
    if (argument.repeats && option->get_positional()) option->expected(1, -1)->allow_extra_args();
}

}  // namespace

void Syntax::add_transcode_options(const std::function<void(const job::NamedOption&, std::string_view)>& set) {
    for (const job::OptionGroup& group : job::option_groups()) {
        for (const job::NamedOption& named : group.options) {
            const std::string name = "--" + std::string(named.name);
            if (std::ranges::find(arguments, name, &Argument::name) != arguments.end()) continue;
            const auto set_named = [set, &named](std::string_view text) { set(named, text); };
            arguments.push_back({name, named.form, named.help, set_named, named.repeats, false, group.title});
        }
    }
}

bool parse(const Syntax& syntax, Words words) {
    CLI::App app(syntax.description, syntax.command);
    app.set_version_flag("--version", "warp264 " WARP264_VERSION);
    app.footer(syntax.footer);
    for (const Argument& argument : syntax.arguments) add(app, argument);
    try {
        app.parse(static_cast<int>(words.size()), words.data());
    } catch (const CLI::Success& request) {
        app.exit(request);
        return false;
    } catch (const CLI::ParseError& error) {
        throw job::UsageError(error.what());
    }
    return true;
}

}  // namespace warp264::cli
