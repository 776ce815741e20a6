"""The protocols that hostler speaks. A face translates and holds no rule."""
