"""Run a function in a limited, confined child process. Nothing here knows of exercises."""
