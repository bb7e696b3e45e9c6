"""The interface that the SBST and SBFT competitions' pipeline gave its generators."""
