"""The DQN's own tasks, which have few enough states to be tables."""
