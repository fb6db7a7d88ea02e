"""Many runs, compared statistically."""
