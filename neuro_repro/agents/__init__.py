"""The built-in agents, a folder each. Its agent.py holds the settings and says what the agent offers."""
