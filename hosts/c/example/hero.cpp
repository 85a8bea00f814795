// Plays examples/hero.toml over hills. The hero walks, fights and leaps to a mark. The game is saved in the
// middle of the fight, and restored afterwards to check that it plays out the same again.
#include "support.hpp"

#include <array>
#include <cmath>
#include <cstdio>
#include <memory>
#include <string>

using Vec3 = std::array<float, 3>;

constexpr float STEP = 1.0f / 60, WALKING_SPEED = 1.35f;

// What a ray cast would find under `point`: the ground, and its normal.
static std::pair<Vec3, Vec3> ground(Vec3 point) {
    const float slope = 0.2f * std::cos(0.5f * point[2]), length = std::hypot(1.0f, slope);
    return {{point[0], 0.4f * std::sin(0.5f * point[2]), point[2]}, {0, 1 / length, -slope / length}};
}

// The part of the game's state that the stage does not hold.
struct Player {
    Vec3 position{};
    float speed = 0;
    int hits = 0;
};

struct SavedGame {
    Player player;
    std::vector<unsigned char> animation;
};

class Game {
public:
    Player player;

    explicit Game(const char* path) {
        AnimstageDefinition* loaded;
        check(animstage_definition_load(path, &loaded));
        definition.reset(loaded);
        AnimstageStage* created;
        check(animstage_stage_create(nullptr, &created));
        stage.reset(created);

        auto capacity = sized<AnimstageCapacity>();
        capacity.instances = 1;
        AnimstageKind kind;
        check(animstage_add_kind(created, loaded, &capacity, &kind));
        check(animstage_spawn(created, kind, player.position.data(), &hero));
        // A player's character is posed on every frame, whatever the budget.
        check(animstage_set_exempt(created, hero, true));

        speed = parameter("speed", ANIMSTAGE_TYPE_FLOAT);
        combo = find(animstage_definition_action, "combo");
        upper_body = find(animstage_definition_layer, "upper_body");
        hit = find(animstage_definition_window, "hit");
        follow_up = find(animstage_definition_window, "follow_up");
        size_t count;
        check(animstage_definition_sections(loaded, combo, blows.data(), blows.size(), &count));
        for (const std::string side : {"left", "right"}) {
            feet.push_back({find(animstage_definition_socket, "foot_" + side),
                            parameter("ground_" + side, ANIMSTAGE_TYPE_VECTOR),
                            parameter("normal_" + side, ANIMSTAGE_TYPE_VECTOR)});
        }
    }

    void play(int frames) {
        check(animstage_set_float(stage.get(), hero, speed, player.speed));
        while (frames--) frame();
    }

    void attack() {
        auto options = sized<AnimstageActionOptions>();
        options.layer = upper_body;
        check(animstage_play_action(stage.get(), hero, combo, &options, nullptr));
    }

    void leap_to(Vec3 mark) {
        check(animstage_play_action(stage.get(), hero, find(animstage_definition_action, "leap"), nullptr, nullptr));
        check(animstage_warp(stage.get(), hero, find(animstage_definition_window, "flight"), mark.data(), nullptr));
    }

    SavedGame save() const {
        // A call with no room tells the length.
        size_t length = 0;
        animstage_save(stage.get(), nullptr, 0, &length);
        SavedGame saved{player, std::vector<unsigned char>(length)};
        check(animstage_save(stage.get(), saved.animation.data(), length, &length));
        return saved;
    }

    void restore(const SavedGame& saved) {
        check(animstage_restore(stage.get(), saved.animation.data(), saved.animation.size()));
        player = saved.player;
    }

    uint64_t digest() const {
        uint64_t digest;
        check(animstage_digest(stage.get(), &digest));
        return digest;
    }

private:
    struct Foot {
        AnimstageSocket socket;
        AnimstageParameter point, normal;
    };

    template <typename T> using Owned = std::unique_ptr<T, AnimstageStatus (*)(T*)>;
    Owned<AnimstageDefinition> definition{nullptr, animstage_definition_destroy};
    Owned<AnimstageStage> stage{nullptr, animstage_stage_destroy};
    AnimstageInstance hero;
    AnimstageParameter speed;
    AnimstageAction combo;
    AnimstageLayer upper_body;
    AnimstageWindow hit, follow_up;
    std::array<AnimstageNamed, 3> blows;
    std::vector<Foot> feet;
    std::vector<AnimstageEvent> events;

    uint64_t find(AnimstageStatus (*call)(const AnimstageDefinition*, const char*, uint64_t*),
                  const std::string& name) const {
        uint64_t handle;
        check(call(definition.get(), name.c_str(), &handle));
        return handle;
    }

    AnimstageParameter parameter(const std::string& name, AnimstageType type) const {
        AnimstageParameter handle;
        check(animstage_definition_parameter(definition.get(), name.c_str(), type, &handle));
        return handle;
    }

    // The game moves the hero and casts its rays between the phases, with this frame's pose.
    void frame() {
        check(animstage_begin_update(stage.get(), STEP));
        AnimstageRootMotion motion;
        check(animstage_root_motion(stage.get(), hero, &motion));
        Vec3& position = player.position;
        position[0] += motion.translation[0];
        position[2] += motion.translation[2] + player.speed * STEP;
        position = ground(position).first;
        check(animstage_set_positions(stage.get(), &hero, position.data(), 0, 1));
        for (const Foot& foot : feet) {
            AnimstageMat3x4 toe;
            check(animstage_socket(stage.get(), hero, foot.socket, &toe));
            const auto [point, normal] = ground({position[0] + toe.rows[0][3], 0, position[2] + toe.rows[2][3]});
            check(animstage_set_vector(stage.get(), hero, foot.point, point.data()));
            check(animstage_set_vector(stage.get(), hero, foot.normal, normal.data()));
        }
        check(animstage_finish_update(stage.get()));

        list(animstage_events, stage.get(), events);
        for (const AnimstageEvent& event : events) {
            if (event.kind != ANIMSTAGE_EVENT_WINDOW_BEGAN) continue;
            if (event.window == hit) std::printf("%5.2f s  hit %d\n", event.time, ++player.hits);
            if (event.window == follow_up) queue_next_blow();
        }
    }

    // This player presses the button in time for every blow.
    void queue_next_blow() {
        auto playback = sized<AnimstageActionPlayback>();
        check(animstage_action_playback(stage.get(), hero, upper_body, &playback));
        for (size_t at = 0; at + 1 < blows.size(); ++at) {
            if (blows[at].handle != playback.section) continue;
            check(animstage_set_next_section(stage.get(), hero, combo, blows[at + 1].handle, nullptr));
        }
    }
};

// Plays the rest of the fight and the leap, and returns the digest of how it all ends.
static uint64_t finish(Game& game) {
    game.play(120);
    if (game.player.hits != 3) throw std::runtime_error("the combo did not land three blows");
    const Vec3 from = game.player.position, mark = ground({from[0] + 0.5f, 0, from[2] + 3}).first;
    game.player.speed = 0;
    game.leap_to(mark);
    game.play(120);
    const float miss = std::hypot(game.player.position[0] - mark[0], game.player.position[2] - mark[2]);
    std::printf("landed %.3f m from the mark\n", miss);
    if (miss > 0.05f) throw std::runtime_error("the leap missed its mark");
    return game.digest();
}

int main(int count, char** arguments) try {
    if (count != 2) throw std::runtime_error("usage: hero examples/hero.toml");
    Game game(arguments[1]);
    game.player.speed = WALKING_SPEED;
    game.play(120);
    game.attack();
    game.play(20);

    const SavedGame saved = game.save();
    std::printf("saved in %zu bytes\n", saved.animation.size());
    const uint64_t first = finish(game);
    game.restore(saved);
    std::printf("restored\n");
    if (finish(game) != first) throw std::runtime_error("the restored game ended differently");
    std::printf("both ended with the digest %016llx\n", static_cast<unsigned long long>(first));
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
