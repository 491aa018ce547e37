"""One file for each question asked of a fit. A result's fields are the JSON's keys."""
