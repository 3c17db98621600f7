"""The catchment's own parts of the Model, Run and Predictions pages."""
