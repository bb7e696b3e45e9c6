"""Everything that finds or starts Java: JDKs, jars from Maven, and processes held within limits.

`src` has the little that must live inside a JVM. It is compiled on first use, by the JDK that will run it.
"""
