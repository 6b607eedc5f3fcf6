from django.apps import AppConfig


class TasksConfig(AppConfig):
    name = "hall_tasks.store"
    label = "tasks"
    verbose_name = "Tasks"
