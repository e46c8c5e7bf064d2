package words

// DefaultVersion is what people call the version of a component that has no @ in its name. Data has "" for it.
const DefaultVersion = "default"

// Versioned is the name of a version of a component, as its file has it: database@2, or database for the default.
func Versioned(component, version string) string {
	if version == "" {
		return component
	}
	return component + "@" + version
}

// Version names a version in a sentence.
func Version(version string) string {
	if version == "" {
		return "the " + DefaultVersion + " version"
	}
	return "version " + version
}
