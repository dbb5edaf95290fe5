#include "job/report_json.hpp"

#include "job/json.hpp"

namespace warp264::job {

std::string report_json(const Options& options, const Report& report) {
    Json stages = Json::array();
    for (const auto& [stage, seconds] : report.stages) stages.push_back({{"stage", stage}, {"seconds", seconds}});
    return to_line({
        {"input", options.input.string()},
        {"output", options.output.string()},
        {"decoder", report.decoder},
        {"encoder", report.encoder},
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

std::string error_json(const std::string& message) { return to_line({{"error", message}}); }

}  // namespace warp264::job
