//! The program, with no display.

use std::path::Path;
use std::process::Command;

fn viewer(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_animstage-viewer"));
    command.current_dir(folder).args(arguments);
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command
}

fn assert_refuses(command: &mut Command, code: i32, cause: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(code) && message.contains(cause),
        "{}: {message}",
        output.status
    );
}

#[test]
fn a_screenshot_has_the_picture_and_the_panel() {
    let folder = tempfile::tempdir().unwrap();
    let output = viewer(
        folder.path(),
        &["--instances", "100", "--screenshot", "out.png"],
    )
    .output()
    .unwrap();
    assert!(output.status.success(), "{output:?}");
    let image = image::open(folder.path().join("out.png"))
        .unwrap()
        .into_rgb8();
    let count = |columns: std::ops::Range<u32>, wanted: fn([u8; 3]) -> bool| {
        image
            .enumerate_pixels()
            .filter(|(x, y, pixel)| columns.contains(x) && *y < 600 && wanted(pixel.0))
            .count()
    };
    let is_armor_trim = |[red, _, blue]: [u8; 3]| red.saturating_sub(blue) > 120;
    let is_budget_line = |pixel| pixel == [96, 208, 220];
    assert!(count(300..1100, is_armor_trim) > 1000);
    assert!(count(1120..1440, is_budget_line) > 250);
}

#[test]
fn bad_input_is_named() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cut.glb"), b"glTF\x02\0\0\0\xff\xff").unwrap();
    std::fs::write(folder.path().join("typo.toml"), "format = 1\nmodle = 2").unwrap();
    for (arguments, code, cause) in [
        (&["absent.glb"][..], 1, "absent.glb"),
        (&["cut.glb"], 1, "cut.glb"),
        (&["typo.toml"], 1, "typo.toml:2"),
        (
            &["--instances", "1", "--screenshot", "absent/out.png"],
            1,
            "cannot write absent/out.png",
        ),
        (&["--instances", "0"], 2, "--instances"),
        (&["--scene", "rts", "cut.glb"], 2, "takes no FILE"),
        (&["--scene", "town", "cut.glb"], 2, "takes no FILE"),
    ] {
        assert_refuses(&mut viewer(folder.path(), arguments), code, cause);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn it_says_when_there_is_no_gpu_or_no_display() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = viewer(folder.path(), &["--screenshot", "out.png"]);
    assert_refuses(
        command.env("VK_DRIVER_FILES", "absent.json"),
        1,
        "no usable GPU",
    );
    assert_refuses(&mut viewer(folder.path(), &[]), 1, "cannot open a window");
}
