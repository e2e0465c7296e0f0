"""Run probes, compare, diagnose and score. Only `client` loads without torch. Nothing here prints."""
