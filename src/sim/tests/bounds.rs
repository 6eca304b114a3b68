//! The word for what limits a launch.

use super::*;

#[test]
fn each_bound_is_named_where_it_plainly_holds() {
    let (device, model) = (h100(), fixed(20.0));
    for (launch, expected) in [
        (launch(100, 256).all_skipping(), "launch"),
        (launch(300_000, 64).all_skipping(), "dispatch"),
        (launch(300_000, 1024).all_skipping(), "slots"),
        (launch(10_000, 256), "work"),
        (launch(2000, 256).led_by(50.0), "tail"),
    ] {
        let forecast = scene(&device, &[launch], &model).forecast(Some(3)).unwrap();
        assert_eq!(forecast.bound.name(), expected);
    }
}

#[test]
fn busy_is_the_share_of_sms_that_hold_work() {
    let device = instant(resized("h100-sxm", 8));
    let forecast = scene(&device, &[launch(2, 256)], &fixed(20.0)).forecast(Some(1)).unwrap();
    assert_near(forecast.busy, 0.25, 1e-6);
    assert_eq!((forecast.launches[0].blocks_per_sm, forecast.launches[0].waves), (8, 2.0 / 64.0));
}
