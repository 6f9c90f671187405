module example/goal-engine-example

go 1.26.0

require goal v0.0.0

replace goal => ../..
