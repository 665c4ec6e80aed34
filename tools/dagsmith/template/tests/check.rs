//! `check-target` as a test.

#[test]
fn the_description_is_sound() {
    dagsmith::check::assert_sound(&new_target::TARGET);
}
