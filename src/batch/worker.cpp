#include "batch/worker.hpp"

#include <poll.h>

#include <algorithm>
#include <future>
#include <list>

#include "batch/memory_budget.hpp"
#include "batch/outputs.hpp"
#include "compute/cpu_device.hpp"
#include "compute/pooling_device.hpp"
#include "job/blame.hpp"
#include "job/report_json.hpp"
#include "media/decoder_shelf.hpp"

namespace warp264::batch {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

constexpr std::chrono::milliseconds pulse_interval = 100ms;
constexpr int jobs_on_a_gpu = 16;
constexpr int shelf_share = 16;  // Idle decoders may take one part in so many of the memory.
constexpr int threads_for_a_cpu_job = 4;

[[noreturn]] void give_up(const Channel& parent, const std::string& cause) {
    parent.send({{"fault", cause}});
    _exit(1);  // Other jobs may wait for the device for ever.
}

std::optional<int64_t> memory_of(const compute::Device& device, const job::Options& options, int sharers) {
    constexpr double share_of_free = 0.7;  // The card may be shared with a model that still grows.
    if (options.gpu_memory) return *options.gpu_memory / sharers;
    return device.is_cuda() ? std::optional(int64_t(share_of_free * double(device.free_memory()) / sharers))
                            : std::nullopt;
}

class Worker {
public:
    Worker(const Request& request, job::Options options, job::Engine engine, int sharers, const Channel& parent)
        : request_(request),
          options_(std::move(options)),
          parent_(parent),
          encoder_(engine.encoder),
          memory_(memory_of(*engine.device, options_, sharers)),
          budget_((memory_.value_or(0) - memory_.value_or(0) / shelf_share) / 3 *
                  2),  // The pool may keep half as much again.
          pool_(std::move(engine.device)),
          shelf_(pool_.lease(), memory_.value_or(0) / shelf_share) {
        const auto device = pool_.lease();
        const bool is_gpu_work = device->is_cuda() && encoder_ == job::EncoderKind::warp;
        const int on_cpu = std::max(compute::usable_cpu_threads() / threads_for_a_cpu_job, 2);
        const int jobs = request.jobs.value_or(std::max((is_gpu_work ? jobs_on_a_gpu : on_cpu) / sharers, 1));
        parent_.send({{"ready", Ready{device->id(), engine.notice, jobs}}});
    }

    [[noreturn]] void run() {
        for (auto next_pulse = std::chrono::steady_clock::now(); !is_stopping_;) {
            pollfd orders{parent_.descriptor(), POLLIN, 0};
            if (poll(&orders, 1, pulse_interval.count()) > 0) take_order();
            jobs_.remove_if([](const Job& job) { return job.thread.wait_for(0s) == std::future_status::ready; });
            if (std::chrono::steady_clock::now() < next_pulse) continue;
            next_pulse = std::chrono::steady_clock::now() + pulse_interval;
            send_pulse();
        }
        jobs_.clear();
        _exit(0);  // The driver frees the pool faster than we could.
    }

private:
    struct Job {
        explicit Job(Order given) : order(std::move(given)) {}

        Order order;
        double size = double(size_of(order.input));
        std::atomic<int64_t> frames = 0;
        std::atomic<double> fraction = 0;
        int64_t share = 0;  // of the budget
        std::future<void> thread;
    };

    void take_order() {
        const std::optional<Message> order = parent_.receive();
        is_stopping_ = !order;
        if (!order) return;
        Job& job = jobs_.emplace_back(order->get<Order>());
        job.thread = std::async(std::launch::async, [this, &job]() noexcept { see_to(job); });
    }

    void send_pulse() const {
        Pulse pulse{.is_full = budget_.is_awaited()};
        for (const Job& job : jobs_) {
            pulse.frames += job.frames;
            pulse.bytes += job.fraction * job.size;
        }
        parent_.send({{"pulse", pulse}});
    }

    void see_to(Job& job) {
        Outcome outcome;
        try {
            outcome = convert_unless_done(job);
        } catch (const compute::Cancelled&) {
            return;
        } catch (const std::exception& error) {
            check_device();
            outcome = {.error = error.what(), .might_pass_alone = job.share > 0};
        }
        if (job.order.alone) pool_.free_idle();
        budget_.give_back(job.share);
        job.frames = 0;
        job.fraction = 0;
        outcome.index = job.order.index;
        parent_.send({{"outcome", outcome}});
    }

    // After a fault in a kernel, CUDA refuses all work until the process ends.
    void check_device() const {
        try {
            pool_.lease()->make_stream()->wait();
        } catch (const std::exception& error) {
            give_up(parent_, error.what());
        }
    }

    void hold(Outputs& outputs, const fs::path& output) const {
        while (!outputs.try_to_hold()) {
            if (is_stopping_) throw compute::Cancelled();
            std::this_thread::sleep_for(pulse_interval);
        }
        std::error_code error;
        fs::create_directories(output.parent_path(), error);
        if (error) throw std::system_error(error, "cannot create its folder");
    }

    Outcome convert_unless_done(Job& job) {
        job::Options options = options_;
        options.input = job.order.input;
        const Source source = job::blaming(options.input, [&] { return Source::of(options.input); });
        Outputs outputs(request_, job.order.name);
        job::Steward steward{outputs.direct(options, source)};
        job::blaming(options.output, [&] { hold(outputs, options.output); });
        const Outputs::State state = outputs.state(source);
        if (state.is_current) return {.status = Result::Status::skipped, .damaged = state.damaged};
        options.overwrite |= state.may_be_replaced;
        if (memory_)
            steward.grant_memory = [&](const auto& video, const auto& stop) { return grant(job, video, stop); };
        const job::Report report = transcode(job, options, steward);
        return {.status = Result::Status::converted,
                .damaged = report.damaged,
                .report = job::report_json(options, report)};
    }

    int64_t grant(Job& job, const media::Track& video, const std::stop_token& stop) {
        if (!job.order.alone) return job.share = budget_.take(useful_memory(video, options_.filters), stop);
        pool_.free_idle();
        shelf_.clear();
        return *memory_;
    }

    job::Report transcode(Job& job, const job::Options& options, const job::Steward& steward) const {
        const auto note = [&](const job::Progress& progress) {
            job.frames = progress.frames;
            job.fraction = progress.fraction.value_or(0);
        };
        return job::transcode(
            options, {{}, note, [this] { return is_stopping_.load(); }},
            [this](const job::Options&) {
                return job::Engine{pool_.lease(), encoder_, {}};
            },
            steward);
    }

    const Request& request_;
    job::Options options_;
    const Channel& parent_;
    job::EncoderKind encoder_;
    std::optional<int64_t> memory_;
    MemoryBudget budget_;
    compute::DevicePool pool_;
    media::DecoderShelf shelf_;
    std::atomic<bool> is_stopping_ = false;
    std::list<Job> jobs_;
};

}  // namespace

void work(const Request& request, std::optional<job::DeviceChoice> device, int sharers, const Channel& parent) {
    job::Options options = request.options;
    options.device = device;
    try {
        Worker(request, options, request.choose(options), sharers, parent).run();
    } catch (const std::exception& error) {
        give_up(parent, error.what());
    }
}

}  // namespace warp264::batch
