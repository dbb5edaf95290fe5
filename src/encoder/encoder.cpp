#include "encoder/encoder.hpp"

#include <atomic>
#include <utility>

#include "compute/crew.hpp"
#include "compute/stopwatch.hpp"
#include "encoder/delivery.hpp"
#include "encoder/director.hpp"
#include "encoder/lookahead/lookahead.hpp"
#include "encoder/memory_plan.hpp"
#include "encoder/sequence.hpp"
#include "picture/importer.hpp"

namespace warp264::encoder {

class Encoder::Pipeline {
public:
    Pipeline(compute::Device& device, const Settings& settings, Output output)
        : settings_(settings),
          delay_(DelayPlan::of(settings)),
          effort_(effort_for(settings.preset, settings.tune)),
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
          director_(device, arena_, settings, sequence_, effort_, memory_, counted(std::move(output))),
          crew_([this] {
              sources_.cancel();
              imported_.cancel();
              groups_.cancel();
              director_.cancel();
              delivery_.cancel();
          }) {
        if (!delay_)
            crew_.start([this] { look_ahead(); });
        else if (delay_->most > 0)
            crew_.start([this] { analyse_groups(); });
        crew_.start([this] { director_.run(); });
        director_.coder().start(crew_);
    }

    [[nodiscard]] const std::vector<uint8_t>& parameter_sets() const { return parameter_sets_; }
    [[nodiscard]] int reorder_depth() const { return sequence_.reorder_depth; }

    void send(const picture::View& picture, int64_t pts, int64_t duration, compute::Stream* producer,
              const Request& request) {
        if (finished_) throw std::logic_error("a picture was sent after the encoder had finished");
        if (last_pts_ && pts <= *last_pts_)
            throw std::invalid_argument("each picture's time must be later than the last");
        if (duration <= 0) throw std::invalid_argument("a picture's duration must be positive");
        last_pts_ = pts;
        crew_.take_part([&] {
            Frame frame;
            frame.pts = pts;
            frame.duration = duration;
            frame.must_be_keyframe = request.keyframe;
            frame.with_parameter_sets = request.with_parameter_sets;
            for (const SeiMessage& message : request.messages)
                h264::append_sei(message.type, message.payload, frame.sei);
            frame.new_rates = std::move(new_rates_);
            frame.source = sources_.take();
            {
                const compute::Stopwatch::Lap lap(importing_);
                importer_.import(picture, frame.source->picture, producer);
            }
            if (delay_)
                gather(std::move(frame));
            else
                imported_.push(std::move(frame));
        });
    }

    void change_bitrate(const BitrateChange& change) {
        require_delay();
        settings_ = with_bitrate(settings_, sequence_.level, change);
        new_rates_ = std::make_shared<Settings>(settings_);
    }

    [[nodiscard]] int64_t packets_due() const {
        require_delay();
        return due_;
    }

    void await_packets(int64_t count) {
        if (count > packets_due()) throw std::logic_error("a packet was awaited that needs more pictures");
        crew_.take_part([&] { delivery_.await(count); });
    }

    void flush() {
        require_delay();
        if (!finished_) crew_.take_part([&] { pass_on(Then::flush); });
        await_packets(sent_);
    }

    void finish() {
        if (!std::exchange(finished_, true)) {
            if (delay_) crew_.take_part([&] { pass_on(Then::end); });
            imported_.close();
            groups_.close();
        }
        crew_.join();
    }

    [[nodiscard]] std::vector<StageTime> stage_times() {
        std::vector<StageTime> times = director_.coder().stage_times();
        times.insert(times.begin(), {{"import", importing_.seconds()}, {"lookahead", analysing_.seconds()}});
        return times;
    }
    [[nodiscard]] std::shared_ptr<const Survey> survey() const { return director_.survey(); }

private:
    enum class Then { go_on, flush, end };
    struct Group {
        std::vector<Frame> frames;
        Then then;
    };

    Output counted(Output output) {
        output.on_packet = [this, deliver = std::move(output.on_packet)](Packet&& packet) {
            deliver(std::move(packet));
            delivery_.count_one();
        };
        return output;
    }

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
            analyse({std::move(frames), more ? Then::go_on : Then::end});
        }
    }

    void analyse_groups() {
        while (std::optional<Group> group = groups_.pop()) analyse(std::move(*group));
    }

    void analyse(Group group) {
        timed([&] {
            importer_.hand_over_to(*analysis_stream_);
            lookahead_.add(std::move(group.frames));
            if (group.then == Then::flush) lookahead_.flush();
            if (group.then == Then::end) lookahead_.end_input();
        });
        while (std::optional<Segment> segment = timed([&] { return lookahead_.next_segment(); }))
            director_.add(std::move(*segment));
        if (group.then == Then::end) director_.end_input();
    }

    void require_delay() const {
        if (!delay_) throw std::invalid_argument("this needs an encoder with a maximum delay");
    }

    void gather(Frame frame) {
        gathered_.push_back(std::move(frame));
        ++sent_;
        if (std::ssize(gathered_) == delay_->group) pass_on(Then::go_on);
        delivery_.await(sent_ - delay_->most);
    }

    void pass_on(Then then) {
        Group group{std::exchange(gathered_, {}), then};
        // A caller that waits for its packet in any case spares the hop to another thread.
        if (delay_->most == 0)
            analyse(std::move(group));
        else
            groups_.push(std::move(group));
        due_ = std::max<int64_t>(due_, sent_ - (then == Then::go_on ? delay_->lookahead : 0));
    }

    Settings settings_;  // with the latest bitrate
    std::optional<DelayPlan> delay_;
    Delivery delivery_;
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
    compute::Queue<Group> groups_{SIZE_MAX};  // in its place under a bounded delay
    std::vector<Frame> gathered_;
    std::shared_ptr<const Settings> new_rates_;
    int64_t sent_ = 0;
    std::atomic<int64_t> due_ = 0;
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
void Encoder::change_bitrate(const BitrateChange& change) { pipeline_->change_bitrate(change); }
int64_t Encoder::packets_due() const { return pipeline_->packets_due(); }
void Encoder::await_packets(int64_t count) { pipeline_->await_packets(count); }
void Encoder::flush() { pipeline_->flush(); }
void Encoder::finish() { pipeline_->finish(); }
std::vector<StageTime> Encoder::stage_times() const { return pipeline_->stage_times(); }

std::shared_ptr<const Survey> Encoder::survey() const { return pipeline_->survey(); }

void Encoder::send(const picture::View& picture, int64_t pts, int64_t duration, compute::Stream* producer,
                   const Request& request) {
    pipeline_->send(picture, pts, duration, producer, request);
}

}  // namespace warp264::encoder
