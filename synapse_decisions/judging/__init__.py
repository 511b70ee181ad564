"""From raw readings to answers: calibration, guards, acceptance and verdicts."""
