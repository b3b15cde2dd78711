"""Internal. Recordings on disk: starting one, reading them as data, and finding their code after edits."""
