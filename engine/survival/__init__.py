"""β, the chance that two arms of unlike types pass the equality test for ever."""
