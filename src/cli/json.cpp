#include "cli/json.hpp"

#include <nlohmann/json.hpp>

namespace warp264::cli {
namespace {

using Json = nlohmann::ordered_json;

// File names need not be UTF-8.
std::string dump(const Json& value) { return value.dump(-1, ' ', true, Json::error_handler_t::replace); }

}  // namespace

std::string report_json(const job::Options& options, const job::Report& report) {
    Json stages = Json::array();
    for (const auto& [stage, seconds] : report.stages) stages.push_back({{"stage", stage}, {"seconds", seconds}});
    return dump({
        {"input", options.input.string()},
        {"output", options.output.string()},
        {"decoder", report.decoder},
        {"encoder", job::name_of(report.encoder)},
        {"device", report.device},
        {"device_name", report.device_name},
        {"width", report.width},
        {"height", report.height},
        {"frames", report.frames},
        {"duration", report.duration},
        {"bytes", report.bytes},
        {"passes", report.passes},
        {"seconds", report.seconds},
        {"fps", report.fps()},
        {"stages", stages},
        {"damaged", report.damaged},
        {"warnings", report.warnings},
    });
}

std::string error_json(const std::string& message) { return dump({{"error", message}}); }

}  // namespace warp264::cli
