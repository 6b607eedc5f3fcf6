from django.forms.renderers import TemplatesSetting


class FormRenderer(TemplatesSetting):
    """Makes `{{ form }}` and `{{ field.as_field_group }}` look like the rest."""

    form_template_name = "ui/form.html"
    field_template_name = "ui/field.html"
