//! Mistakes in the hero's parts of a definition file.

use crate::rigs::*;
use animstage::*;

/// The error for `text`, whose first line is line 3 of its file.
fn mistake(text: &str) -> String {
    let mut model = figure(Transform::IDENTITY);
    model.add_clip(still("a", 0.0)).add_clip(still("b", 1.0));
    read(&model, text)
        .and_then(|builder| builder.build())
        .expect_err(text)
        .to_string()
}

#[test]
fn a_mistake_gives_its_file_line_and_cause() {
    for (text, line, cause) in [
        (
            "[blends]\np.mirror.blend = 'q'\nq.mirror.blend = 'r'\nr.mirror.blend = 'q'",
            6,
            r#"blends are within each other: "q", "r", "q""#,
        ),
        ("[blends]\np.mirror.blend = 'p'", 4, r#""p", "p""#),
        (
            "[states]\np.within = 'q'\nq.within = 'p'",
            5,
            r#"states are within each other: "p", "q", "p""#,
        ),
        (
            "[states]\np.within = 'ground'\ngrounded = {}",
            4,
            r#"the nearest is "grounded""#,
        ),
        (
            "[states]\np.within = 'q'\nq.clip = 'a'",
            5,
            "cannot play anything itself",
        ),
        (
            "[blends.p]\nmirror.clip = 'a'\nchoice = 'x'",
            5,
            "cannot both be given",
        ),
        (
            "[blends.p]\nmirror = {}",
            4,
            "needs a \"clip\" or a \"blend\"",
        ),
        (
            "parameters.x = 'float'\n[blends.p]\nclips = { clip = 'a' }\nchoice = 'x'",
            6,
            "of type float, not int",
        ),
        (
            "[clips.a.windows]\nhit = [\n[0.1, 0.2],\n[0.5, 1.5]]",
            6,
            "outside the clip",
        ),
        (
            "[clips.a]\nwindows.hit = [0.5, 0.5]",
            4,
            "shorter than 1 ms",
        ),
        (
            "[clips.a]\n\ncurves.c = [[1, 0], [0, 1]]",
            5,
            "times decrease",
        ),
        (
            "states.p = {}\n[[transitions]]\nfrom = '*'\nto = 'p'\nduring = 'hit'",
            7,
            "no window is named \"hit\"",
        ),
        (
            "states.p = {}\nparameters.x = 'bool'\n[[transitions]]\nentry = true\nto = 'p'\nwhen = 'x'",
            5,
            "within a machine",
        ),
        (
            "states.p = {}\n[[transitions]]\nfrom = '*'\nto = 'p'\nexit_at = 1\neasing = 'bouncy'",
            8,
            "unknown easing",
        ),
        (
            "[actions.p]\nsections = [\n{ name = 'one', clip = 'a', next = 'too' },\n{ name = 'two', clip = 'b' }]",
            5,
            "the nearest is \"two\"",
        ),
        (
            "[actions.p]\nsections = { name = 'one', clip = 'a', range = [0.5, 2] }",
            4,
            "its range ends after",
        ),
        ("[actions.p]\nfade_in = 1", 3, "needs a \"clip\""),
        (
            "[[constraints]]\ntype = 'spring'\njoints = ['head', 'hair.2']",
            3,
            "child of the one before",
        ),
        (
            "[[constraints]]\ntype = 'spring'\njoints = 'hair.1'\nfrequency = 0",
            6,
            "not between 0.01 and 100",
        ),
        (
            "[[constraints]]\ntype = 'ragdoll'\njoints = ['head', 'hips']",
            3,
            "must lie above the others",
        ),
        (
            "[[constraints]]\ntype = 'morph'\nmorph = 'smile'\ncurve = 'c'",
            5,
            "no morph is named",
        ),
        (
            "[[constraints]]\ntype = 'aim'\njoints = ['chest', 'head']\nfractions = [1]",
            6,
            "1 fractions for 2 joints",
        ),
        ("[mirror]\naxis = [0, 0, 0]", 4, "no length"),
    ] {
        let error = mistake(text);
        assert!(
            error.starts_with(&format!("rig.toml:{line}: ")) && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn nesting_stops_at_eight_levels_in_any_order() {
    let blends = |levels: usize| {
        (1..levels)
            .map(|at| format!("blends.{at}.mirror.blend = '{}'", at - 1))
            .chain(["blends.0.mirror.clip = 'a'".into()])
            .collect::<Vec<_>>()
    };
    let machines = |levels: usize| {
        (1..=levels)
            .map(|at| format!("states.{at}.within = '{}'", at - 1))
            .chain(["states.0 = {}".into()])
            .collect::<Vec<_>>()
    };
    for (lines, is_reversed) in [&blends as &dyn Fn(usize) -> Vec<String>, &machines]
        .into_iter()
        .flat_map(|it| [(it, false), (it, true)])
    {
        let text = |levels| {
            let mut lines = lines(levels);
            if is_reversed {
                lines.reverse();
            }
            lines.join("\n")
        };
        assert!(read(&point([still("a", 0.0)]), &text(8)).is_ok());
        for levels in [9, 3000] {
            let error = mistake(&text(levels));
            assert!(
                error.starts_with("rig.toml:") && error.contains("limit of 8"),
                "{error}"
            );
        }
    }
}

#[test]
fn a_tree_that_doubles_at_each_level_is_refused() {
    let level = |at: usize| {
        format!(
            "blends.{at} = {{ choice = 'x', clips = [{}] }}\n",
            format!("{{ blend = '{}' }},", at - 1).repeat(200)
        )
    };
    let error = mistake(&format!(
        "parameters.x = 'int'\nblends.0.mirror.clip = 'a'\n{}",
        (1..7).map(level).collect::<String>()
    ));
    assert!(
        error.starts_with("rig.toml:6: ") && error.contains("limit of 256"),
        "{error}"
    );
}
