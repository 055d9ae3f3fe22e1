// Reads a request to count a launch, and writes the reply. ascendc/counts.py is the other end.
#include <algorithm>
#include <cinttypes>

#include "../batch.h"
#include "launch.h"
#include "regions.h"
#include "template_arguments.h"
#include "tensor_lists.h"
#include "totals.h"
#include "violations.h"

namespace standin {
namespace {

constexpr const char* LIMIT_NAMES[] = {"ub",    "buffer", "tensor", "alignment",
                                       "limit", "queue",  "result"};

// As hexadecimal digits after an x, so that no bytes are still a word.
std::string read_bytes(Reader& request) {
    const std::string digits = request.text();
    const auto value = [](char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; };
    std::string bytes;
    for (size_t at = 1; at + 1 < digits.size(); at += 2) {
        bytes += static_cast<char>(16 * value(digits[at]) + value(digits[at + 1]));
    }
    return bytes;
}

uint8_t* add_constant(const std::string& name, const std::string& values) {
    return regions.add({name, "", whole_blocks(values.size()), values}).begin;
}

// An output that is named like an input is that input.
uint8_t* read_tensor(Reader& request) {
    Region tensor{request.text(), request.text(), request.integer(), read_bytes(request), true};
    for (Region& known : regions.all) {
        if (known.name != tensor.name) continue;
        known.bytes = std::max(known.bytes, tensor.bytes);
        return known.begin;
    }
    return regions.add(std::move(tensor)).begin;
}

uint8_t* read_parameter(Reader& request) {
    const bool is_list = request.integer();
    std::vector<uint8_t*> addresses(request.integer());
    std::vector<std::vector<uint64_t>> shapes;
    size_t rank = 1;
    for (uint8_t*& address : addresses) {
        address = read_tensor(request);
        for (uint64_t& size : shapes.emplace_back(request.integer())) size = request.natural();
        rank = std::max(rank, shapes.back().size());
    }
    if (!is_list) return addresses.empty() ? nullptr : addresses[0];

    // The layout that ListTensorDesc reads. Kernels also read it by hand.
    std::vector<uint64_t> words(1);
    for (size_t n = 0; n < shapes.size(); ++n) {
        const size_t own = std::max<size_t>(shapes[n].size(), 1);
        words.push_back(own | (n ? n : shapes.size()) << 32);
        shapes[n].resize(rank, 1);
        words.insert(words.end(), shapes[n].begin(), shapes[n].end());
    }
    words[0] = words.size() * sizeof(uint64_t);
    for (uint8_t* address : addresses) words.push_back(reinterpret_cast<uintptr_t>(address));
    return add_constant("a list of tensors", {reinterpret_cast<const char*>(words.data()),
                                              words.size() * sizeof(uint64_t)});
}

Arguments read_arguments(Reader& request) {
    const int64_t parameters = request.integer(), tensors = request.integer();
    regions.reset(parameters + tensors + 3, request.integer());
    Arguments arguments;
    for (int64_t n = 0; n < parameters; ++n) arguments.push_back(read_parameter(request));
    if (entry().parameters == parameters + 3) {
        // An operator whose output shapes depend on data is given a place to write them.
        const int64_t bytes = parameters * (1 + AscendC::K_MAX_DIM) * sizeof(uint64_t);
        arguments.push_back(regions.add({"the output shapes", "uint64", bytes}).begin);
    }
    launch.workspace = regions.add({"the workspace", "", request.integer()}).begin;
    arguments.push_back(launch.workspace);
    arguments.push_back(add_constant("the tiling data", read_bytes(request) + '\0'));
    if (entry().parameters != static_cast<int>(arguments.size())) {
        unsupported("it takes " + std::to_string(entry().parameters) + " addresses, but the " +
                    "operator's definition makes " + std::to_string(arguments.size()));
    }
    return arguments;
}

std::string json_list(const std::vector<std::string>& items) {
    std::string text;
    for (const std::string& item : items) text += (text.empty() ? "" : ",") + item;
    return "[" + text + "]";
}

std::string work_json(const Counters& sum, const Counters& most) {
    const std::pair<const char*, int64_t> fields[] = {
        {"bytes", sum.bytes},
        {"written_bytes", sum.written_bytes},
        {"atomic_bytes", sum.atomic_bytes},
        {"core_bytes", most.bytes},
        {"single_buffered_bytes", most.single_buffered_bytes},
        {"transfers", most.transfers},
        {"vector_calls", most.vector_calls},
        {"light_elements", ceil_div(most.light_bytes, sizeof(float))},
        {"heavy_elements", ceil_div(most.heavy_bytes, sizeof(float))},
        {"scalar_reads", most.scalar_reads},
        {"scalar_accesses", most.scalar_accesses},
        {"barriers", most.barriers},
        {"syncs", most.syncs},
    };
    std::string text = "{\"cores\":" + std::to_string(std::max<int64_t>(launch.cores(), 1));
    for (const auto& [name, value] : fields) {
        text += "," + quoted(name) + ":" + std::to_string(value);
    }
    return text + "}";
}

}  // namespace

Launch launch;

std::string answer(Reader& request) {
    using std::to_string;
    launch = {request.integer(), request.integer()};
    violations.clear();
    check_selection();
    Totals totals = run_launch(read_arguments(request));
    if (const int64_t excess = totals.ub_bytes - launch.ub_bytes; excess > 0) {
        violate(Limit::ub, "UB", excess, true, "it needs %" PRId64 " bytes of a UB of %" PRId64,
                totals.ub_bytes, launch.ub_bytes);
    }

    std::vector<std::string> broken, written, depths;
    for (const auto& [kind, place, excess, writes, cause] : violations) {
        broken.push_back(json_list({quoted(LIMIT_NAMES[static_cast<int>(kind)]), quoted(place),
                                    to_string(excess), writes ? "true" : "false", quoted(cause)}));
    }
    for (size_t n = 0; n < regions.all.size(); ++n) {
        const Region& region = regions.all[n];
        if (const auto [bytes, digest] = totals.written[n].summary(region.bytes); bytes) {
            written.push_back(
                json_list({quoted(region.name), to_string(bytes), to_string(digest)}));
        }
    }
    for (int depth : totals.queue_depths) depths.push_back(to_string(depth));
    return json_list({work_json(totals.sum, totals.most), json_list(broken), json_list(written),
                      json_list(depths)});
}

}  // namespace standin
