"""A station's parts of the Model, Run and Predictions pages."""
