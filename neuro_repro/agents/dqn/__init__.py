"""The double DQN with predictive auxiliary losses of Fang & Stachenfeld."""
