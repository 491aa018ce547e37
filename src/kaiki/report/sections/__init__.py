"""The parts of a report. Each function turns one result into Document blocks."""
