#include "encoder/encoder.hpp"

#include <utility>

#include "compute/crew.hpp"
#include "encoder/director.hpp"
#include "encoder/lookahead/lookahead.hpp"
#include "encoder/memory_plan.hpp"
#include "encoder/sequence.hpp"
#include "picture/importer.hpp"

namespace warp264::encoder {

class Encoder::Pipeline {
public:
    Pipeline(compute::Device& device, const Settings& settings, Output output)
        : effort_(effort_for(settings.preset, settings.tune)),
          planner_(settings.most_b_frames(), effort_.references),
          sequence_(choose_sequence(settings, effort_, planner_)),
          parameter_sets_(h264::write_parameter_sets(sequence_)),
          memory_(plan_memory(device, settings)),
          arena_(device, compute::Memory::device, memory_.block_bytes),
          sources_(
              [this, grid = h264::Grid::covering(settings.format.width, settings.format.height)] {
                  return SourceBuffers{picture::Picture::in(arena_.take<uint8_t>(picture::Picture::bytes(grid)), grid),
                                       arena_.take<BlockAnalysis>(grid.count())};
              },
              memory_.sources),
          importer_(device, arena_, settings.format.width, settings.format.height),
          analysis_stream_(device.make_stream(compute::Priority::low)),
          lookahead_(arena_, *analysis_stream_, settings, effort_, planner_),
          director_(device, arena_, settings, sequence_, effort_, memory_.frames_under_way, std::move(output)),
          crew_([this] {
              sources_.cancel();
              imported_.cancel();
              director_.cancel();
          }) {
        crew_.start([this] { look_ahead(); });
        crew_.start([this] { director_.run(); });
        director_.coder().start(crew_);
    }

    [[nodiscard]] const std::vector<uint8_t>& parameter_sets() const { return parameter_sets_; }
    [[nodiscard]] int reorder_depth() const { return sequence_.reorder_depth; }

    void send(const picture::View& picture, int64_t pts, int64_t duration, compute::Stream* producer) {
        if (finished_) throw std::logic_error("a picture was sent after the encoder had finished");
        if (last_pts_ && pts <= *last_pts_)
            throw std::invalid_argument("each picture's time must be later than the last");
        if (duration <= 0) throw std::invalid_argument("a picture's duration must be positive");
        last_pts_ = pts;
        crew_.take_part([&] {
            Frame frame;
            frame.pts = pts;
            frame.duration = duration;
            frame.source = sources_.take();
            {
                const compute::Stopwatch::Lap lap(importing_);
                importer_.import(picture, frame.source->picture, producer);
            }
            imported_.push(std::move(frame));
        });
    }

    void finish() {
        if (!std::exchange(finished_, true)) imported_.close();
        crew_.join();
    }

    [[nodiscard]] std::vector<StageTime> stage_times() {
        std::vector<StageTime> times = director_.coder().stage_times();
        times.insert(times.begin(), {{"import", importing_.seconds()}, {"lookahead", analysing_.seconds()}});
        return times;
    }
    [[nodiscard]] std::shared_ptr<const Survey> survey() const { return director_.survey(); }

private:
    template <class Work>
    auto timed(Work work) {
        const compute::Stopwatch::Lap lap(analysing_);
        return work();
    }

    void look_ahead() {
        for (bool more = true; more;) {
            std::vector<Frame> frames;
            while (more && frames.size() < memory_.batch_frames) {
                std::vector<Frame> some = imported_.pop_some(2 * memory_.batch_frames - frames.size());
                more = !some.empty();
                std::ranges::move(some, std::back_inserter(frames));
            }
            timed([&] {
                importer_.hand_over_to(*analysis_stream_);
                lookahead_.add(std::move(frames));
                if (!more) lookahead_.end_input();
            });
            while (std::optional<Segment> segment = timed([&] { return lookahead_.next_segment(); }))
                director_.add(std::move(*segment));
        }
        director_.end_input();
    }

    Effort effort_;
    GopPlanner planner_;
    h264::Sequence sequence_;
    std::vector<uint8_t> parameter_sets_;
    MemoryPlan memory_;
    compute::Arena arena_;
    compute::Pool<SourceBuffers> sources_;
    picture::Importer importer_;
    std::unique_ptr<compute::Stream> analysis_stream_;
    Lookahead lookahead_;
    Director director_;
    compute::Queue<Frame> imported_{memory_.sources};
    compute::Stopwatch importing_;
    compute::Stopwatch analysing_;
    std::optional<int64_t> last_pts_;
    bool finished_ = false;
    compute::Crew crew_;  // last, so that its threads end before anything that they use
};

Encoder::Encoder(compute::Device& device, const Settings& settings, Output output) {
    validate(settings);
    pipeline_ = std::make_unique<Pipeline>(device, settings, std::move(output));
}

Encoder::~Encoder() = default;

const std::vector<uint8_t>& Encoder::parameter_sets() const { return pipeline_->parameter_sets(); }
int Encoder::reorder_depth() const { return pipeline_->reorder_depth(); }
void Encoder::finish() { pipeline_->finish(); }
std::vector<StageTime> Encoder::stage_times() const { return pipeline_->stage_times(); }

std::shared_ptr<const Survey> Encoder::survey() const { return pipeline_->survey(); }

void Encoder::send(const picture::View& picture, int64_t pts, int64_t duration, compute::Stream* producer) {
    pipeline_->send(picture, pts, duration, producer);
}

}  // namespace warp264::encoder
