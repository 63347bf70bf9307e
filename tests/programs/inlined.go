// Spends its time in inner, which is inlined into middle, and that into outer.
package main

var sink uint32

func inner(value uint32) uint32 {
	return value / (sink | 1) / (value>>20 | 1) // the hot line
}

func middle(value uint32) uint32 {
	return inner(value) + 1 // the inner call
}

//go:noinline
func outer() {
	for i := uint32(0); i < 20000000; i++ {
		sink = middle(i)
	}
}

func main() {
	outer()
}
