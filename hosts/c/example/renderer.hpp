// A render thread that keeps its copy of the palettes up to date, at a pace of its own.
#pragma once

#include "support.hpp"

#include <atomic>
#include <chrono>
#include <future>
#include <map>
#include <memory>
#include <thread>

// Stands in for GPU memory: 4x4 matrices by instance index.
using Palettes = std::map<uint32_t, std::vector<float>>;

inline void upload(const AnimstagePose& pose, Palettes& palettes) {
    uint32_t index = 0;
    check(animstage_instance_index(pose.instance, &index));
    if (!pose.present) {
        palettes.erase(index);
        return;
    }
    std::vector<float>& floats = palettes[index];
    floats.resize(pose.palette_length * 16);
    size_t count = 0;
    check(animstage_copy_palette(&pose, ANIMSTAGE_LAYOUT_4X4, floats.data(), pose.palette_length, &count));
}

class Renderer {
public:
    explicit Renderer(AnimstageStage* stage) {
        AnimstageSnapshotReader* reader = nullptr;
        check(animstage_snapshot_reader_create(stage, &reader));
        reader_.reset(reader, animstage_snapshot_reader_destroy);
        thread_ = std::async(std::launch::async, [this] { return run(); });
    }

    ~Renderer() { stopping_ = true; }

    // Draws the newest frame and stops.
    Palettes finish() {
        stopping_ = true;
        return thread_.get();
    }

private:
    Palettes run() {
        Palettes palettes;
        std::vector<AnimstagePose> changes;
        for (bool last = false; !last; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
            last = stopping_;
            uint64_t frame = 0;
            check(animstage_snapshot_latest(reader_.get(), &frame));
            list(animstage_snapshot_changes, reader_.get(), changes);
            for (const AnimstagePose& pose : changes) upload(pose, palettes);
        }
        return palettes;
    }

    std::shared_ptr<AnimstageSnapshotReader> reader_;
    std::atomic<bool> stopping_{false};
    std::future<Palettes> thread_;
};
