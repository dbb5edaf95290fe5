#include "encoder/director.hpp"

namespace warp264::encoder {
namespace {

// Enough to keep the device busy, within about 4 GB on a GPU.
int64_t frames_under_way(const compute::Device& device, const h264::VideoFormat& format) {
    constexpr int64_t least = 48;
    if (!device.is_cuda()) return least;
    constexpr int64_t macroblocks = int64_t{320} * 8160;
    return std::clamp<int64_t>(macroblocks / h264::Grid::covering(format.width, format.height).count(), least, 640);
}

}  // namespace

Director::Director(compute::Device& device, compute::Arena& arena, const Settings& settings, const h264::Sequence& sequence,
                   const Effort& effort, Output output)
    : most_under_way_(frames_under_way(device, settings.format)),
      reports_sizes_(settings.bitrate.has_value()),
      rate_control_(settings),
      sizes_(SIZE_MAX),
      rehearsed_(SIZE_MAX),
      order_([this, deliver = std::move(output.on_packet)](Packet&& packet) {
          if (reports_sizes_) sizes_.push(8 * std::ssize(packet.bytes));
          deliver(std::move(packet));
      }),
      builder_(device, arena, sequence, effort, output.with_reconstruction),
      coder_(device, arena, sequence, output.with_reconstruction) {}

void Director::run(compute::Queue<Segment>& segments) {
    // A clip that ends within the lookahead's sight is rehearsed whole; of others, the first segment.
    std::deque<Segment> opening;
    while (opening.empty() || opening.front().sees_the_end) {
        std::optional<Segment> segment = segments.pop();
        if (!segment) break;
        opening.push_back(std::move(*segment));
    }
    if (!opening.empty()) rehearse(opening);
    for (; !opening.empty(); opening.pop_front()) start(opening.front());
    while (const std::optional<Segment> segment = segments.pop()) start(*segment);
    coder_.close();
}

void Director::cancel() {
    sizes_.cancel();
    rehearsed_.cancel();
    order_.cancel();
    coder_.cancel();
}

void Director::rehearse(const std::deque<Segment>& opening) {
    while (const std::optional<int> qp_q8 = rate_control_.rehearsal_qp_q8(opening.front())) {
        std::vector<FrameOutlook> frames;
        std::vector<TaskPointer> tasks;
        for (const Segment& segment : opening)
            for (const Frame& frame : segment.frames) {
                tasks.emplace_back(builder_.build(frame, *qp_q8))->on_coded = [this, place = frames.size()](CodedFrame&& coded) {
                    rehearsed_.push({place, 8 * std::ssize(coded.bytes)});
                };
                frames.push_back({frame.plan.type(), frame.summary});
            }
        coder_.submit(std::move(tasks));
        std::vector<int64_t> bits(frames.size());
        for (size_t count = 0; count < frames.size(); ++count)
            if (const auto size = rehearsed_.pop()) bits[size->first] = size->second;
        rate_control_.report_rehearsal(frames, *qp_q8, bits);
    }
}

void Director::start(const Segment& segment) {
    while (rate_control_.lag() > rate_control_.tolerated_lag(segment))
        if (const std::optional<int64_t> bits = sizes_.pop()) rate_control_.report(*bits);
    const int qp_q8 = rate_control_.choose_base_qp_q8(segment);
    order_.await_delivery_of(segment.frames.back().coding_number + 1 - most_under_way_);
    std::vector<TaskPointer> tasks;
    for (const Frame& frame : segment.frames) {
        const Packet blank{{}, frame.pts, frame.dts, frame.duration, frame.plan.type() == h264::SliceType::i, {}};
        tasks.emplace_back(builder_.build(frame, qp_q8))->on_coded = [this, blank, number = frame.coding_number](CodedFrame&& coded) {
            Packet packet = blank;
            packet.bytes = std::move(coded.bytes);
            packet.reconstruction = std::move(coded.reconstruction);
            order_.add(number, std::move(packet));
        };
    }
    coder_.submit(std::move(tasks));
}

}  // namespace warp264::encoder
