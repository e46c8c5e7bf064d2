package value

// partBulk is what one part of a value counts for, apart from its text.
const partBulk = 32

// Bulk estimates the bytes that the value takes when written out. Counting stops soon after limit:
// parts can be shared, so a value that is small in memory may be too large to walk.
func (v Value) Bulk(limit int) int {
	bulk := partBulk + len(v.text)
	for i := 0; i < len(v.items) && bulk <= limit; i++ {
		bulk += v.items[i].Bulk(limit - bulk)
	}
	for key, field := range v.fields {
		if bulk > limit {
			break
		}
		bulk += len(key) + field.Bulk(limit-bulk)
	}
	return bulk
}
