// What a side of the stand-in implements, and what it may ask of the program that runs it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace standin {

// A request: one line of words.
class Reader {
public:
    explicit Reader(const char* line) : next_(line) {}

    int64_t integer();
    uint64_t natural();
    double real();
    std::string text();
    bool done() const { return *next_ == '\0'; }

private:
    void skip_to(const char* end) { next_ = *end == ' ' ? end + 1 : end; }

    const char* next_;
};

// Returns one line of JSON. Each side defines it.
std::string answer(Reader& request);

// As a JSON string.
std::string quoted(std::string_view text);

// For compilers that cannot zero each variable: the next call sees nothing that the last one left.
void clear_stack();

// Ends this request, as the stand-in cannot reproduce `what`. The others are still answered.
[[noreturn]] void unsupported(const std::string& what);

}  // namespace standin
