"""A student's workspace: stubs, progress, hints, watch mode and the mock exam."""
