// Package race runs several dojo processes at once, for two projects that share a product, while a person commits,
// stages, edits and switches branch in the same checkouts. What they leave is held against a model.
//
// The person acts between two of dojo's system calls, most often in the middle of a landing. RACE_CASES sets how many
// cases are drawn, and RACE_SEED draws others.
package race
