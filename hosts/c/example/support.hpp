// Three small C++ habits over the C API.
#pragma once

#include <animstage.h>

#include <stdexcept>
#include <vector>

inline void check(AnimstageStatus status) {
    if (status != ANIMSTAGE_OK) throw std::runtime_error(animstage_last_error());
}

// A struct with its size set and all else at its default.
template <typename T> T sized() {
    T value{};
    value.size = sizeof(T);
    return value;
}

// Fills `entries` by a call that lists. Once they have had enough room, nothing is allocated.
template <typename Source, typename T>
void list(AnimstageStatus (*call)(const Source*, T*, size_t, size_t*), const Source* source,
          std::vector<T>& entries) {
    size_t count = 0;
    AnimstageStatus status = call(source, entries.data(), entries.size(), &count);
    entries.resize(count, sized<T>());
    if (status == ANIMSTAGE_SHORT_BUFFER) status = call(source, entries.data(), count, &count);
    check(status);
}
