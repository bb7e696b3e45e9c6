# A first look at the Java track: our random tool, beside itself held to two calls a test.
# With JDK 8 installed, add `evosuite: evosuite` to the tools.
track: java
name: java-demo
tools:
  random: random
  shallow: {builtin: random, args: [--max-calls=2]}
subjects:
  lang:
    maven: org.apache.commons:commons-lang3:3.12.0
    classes: [org.apache.commons.lang3.math.Fraction, org.apache.commons.lang3.CharRange]
  csv:
    maven: org.apache.commons:commons-csv:1.9.0
    classes: [org.apache.commons.csv.CSVFormat]
setups:
  short: {budget: 10s, memory: 1GiB}
