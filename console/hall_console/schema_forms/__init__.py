"""Django forms made from JSON Schemas."""

from hall_console.schema_forms.form import SchemaForm

__all__ = ["SchemaForm"]
