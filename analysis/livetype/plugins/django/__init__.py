"""Django, from source alone: neither the settings nor any app is run."""
