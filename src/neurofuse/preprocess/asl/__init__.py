"""From an arterial spin labelling series to a map of cerebral blood flow."""
