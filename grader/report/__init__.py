"""Renderers. They only read results, and whatever came from a student stays text."""
