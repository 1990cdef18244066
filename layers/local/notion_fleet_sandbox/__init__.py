"""The whole application on loopback: real handlers, moto for AWS, a stand-in for Notion."""
