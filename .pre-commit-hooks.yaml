- id: livetype
  name: livetype
  description: Find shape errors and other certain mistakes without running the code.
  entry: livetype check --skip-own-environment
  language: python
  types_or: [python, jupyter]
  # One process, so that each library is imported once.
  require_serial: true
